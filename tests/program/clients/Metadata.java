// Asks what a BI tool asks through JDBC, and prints a line for each answer.

import java.sql.*;
import java.util.*;

public class Metadata {
  static void print(String label, ResultSet rows, String... columns) throws SQLException {
    List<String> lines = new ArrayList<>();
    while (rows.next()) {
      List<String> values = new ArrayList<>();
      for (String column : columns) values.add(rows.getString(column));
      lines.add(String.join(":", values));
    }
    System.out.println(label + " " + lines);
  }

  public static void main(String[] arguments) throws SQLException {
    Map<String, String> env = System.getenv();
    String url = "jdbc:postgresql://" + env.get("PGHOST") + ":" + env.get("PGPORT") + "/shop";
    try (Connection connection = DriverManager.getConnection(url, "ann", env.get("PGPASSWORD"))) {
      DatabaseMetaData meta = connection.getMetaData();
      print("catalogs", meta.getCatalogs(), "TABLE_CAT");
      print("schemas", meta.getSchemas(), "TABLE_SCHEM");
      print("tables", meta.getTables(null, null, "%", null), "TABLE_SCHEM", "TABLE_NAME", "TABLE_TYPE");
      print("escaped", meta.getTables("shop", "public", "big\\_orders", new String[] {"VIEW"}), "TABLE_NAME");
      print("columns", meta.getColumns(null, "public", "orders", "%"), "COLUMN_NAME", "TYPE_NAME", "ORDINAL_POSITION");
      print("digits", meta.getColumns(null, "public", "orders", "price"), "COLUMN_SIZE", "DECIMAL_DIGITS");
      print("view", meta.getColumns(null, null, "big_orders", null), "COLUMN_NAME", "TYPE_NAME");
      for (ResultSet none : List.of(
          meta.getPrimaryKeys(null, "public", "orders"),
          meta.getImportedKeys(null, "public", "orders"),
          meta.getExportedKeys(null, "public", "orders"),
          meta.getIndexInfo(null, "public", "orders", false, true),
          meta.getBestRowIdentifier(null, "public", "orders", 0, true),
          meta.getFunctions(null, "public", "%"),
          meta.getProcedures(null, "public", "%"),
          meta.getUDTs(null, "public", "%", null))) {
        if (none.next()) throw new AssertionError("a lake has no keys, indexes or functions");
      }
      meta.getTablePrivileges(null, "public", "orders");
      meta.getSQLKeywords();
      System.out.println("facts " + List.of(meta.getTypeInfo().next(), meta.getMaxColumnNameLength(),
          meta.getDefaultTransactionIsolation(), connection.getTransactionIsolation(),
          connection.getSchema(), connection.isValid(0)));

      // The driver goes over to a named statement and binary values at the fifth run.
      PreparedStatement query = connection.prepareStatement(
          "SELECT id, price, placed, [id, NULL] AS ids FROM orders WHERE id > ? AND placed < ? AND note = ? AND price > ?");
      Set<String> answers = new HashSet<>();
      for (int run = 0; run < 8; ++run) {
        query.setInt(1, 0);
        query.setTimestamp(2, Timestamp.valueOf("2030-01-01 00:00:00"));
        query.setString(3, "日本");
        query.setBigDecimal(4, new java.math.BigDecimal("1.005"));
        ResultSet row = query.executeQuery();
        row.next();
        answers.add(List.of(row.getLong(1), row.getBigDecimal(2), row.getTimestamp(3).toInstant(),
            Arrays.asList((Object[]) row.getArray(4).getArray()), row.getMetaData().getColumnTypeName(3)).toString());
      }
      System.out.println("prepared " + answers);

      connection.setAutoCommit(false);
      Statement steps = connection.createStatement();
      steps.setFetchSize(1000);
      long sum = 0;
      for (ResultSet rows = steps.executeQuery("FROM range(100000)"); rows.next();) sum += rows.getLong(1);
      connection.commit();
      System.out.println("fetched " + sum);
    }
  }
}
