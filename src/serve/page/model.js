// The status document as one list of tables, views and loads.

const SYSTEMS = {
  postgresql: "PostgreSQL",
  postgres: "PostgreSQL",
  mysql: "MySQL",
  kafka: "Kafka",
  mssql: "SQL Server",
};

// A source or a target, by the end of its address and by its system.
function placeAt(address) {
  const scheme = address.match(/^(\w+):\/\//)?.[1];
  const parts = address.replace(/\?.*/, "").split("/");
  const pattern = parts.findIndex((part) => /[{*]/.test(part));
  const name = parts.slice(pattern > 0 ? pattern - 1 : -1).join("/") || address;
  return { address, name, label: scheme ? (SYSTEMS[scheme] ?? scheme) : "file" };
}

const tableItem = (table) => ({
  ...table,
  id: table.table,
  kind: "table",
  label: "table",
  name: table.table,
  sources: (table.definition?.sources ?? []).map(({ address }) => placeAt(address)),
  inputs: table.definition?.rejects_of ? [table.definition.rejects_of] : [],
});

export function itemsOf(status) {
  return status.tables.map(tableItem).map((item) => {
    const isOwn = (job) =>
      job.kind === item.kind && job.name.toLowerCase() === item.name.toLowerCase();
    const job = status.jobs.find(isOwn);
    return { ...item, job, ...(job?.error && { state: "failed", problem: job.error.message }) };
  });
}

// The address that shows an item's details, or hides them again.
export const linkTo = (item, chosen) =>
  item.id === chosen ? "#lake" : `#${new URLSearchParams({ show: item.id })}`;
