#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/postgres/load/script.h"
#include "connectors/target_sql.h"

namespace tarn::postgres {
namespace {

bool IsInteger(const std::string& declared) {
  return declared == "smallint" || declared == "integer" || declared == "bigint";
}

class TwinWriter {
 public:
  TwinWriter(const LoadPlan& plan, const Place& place)
      : plan_(plan), place_(place), old_(place.anatomy.value_or(Anatomy())), lost_(old_.details) {}

  Script Write() && {
    script_.copy_into = place_.Twin();
    script_.may_freeze = true;
    Create();
    CarryIndexes();
    CarryConstraints();
    if (place_.anatomy) {
      CarryRights();
      script_.swap.push_back("DROP TABLE " + place_.Table());
    }
    script_.swap.push_back(fmt::format("ALTER TABLE {} RENAME TO {}", place_.Twin(), place_.name));
    script_.swap.insert(script_.swap.end(), renamed_.begin(), renamed_.end());
    script_.notes = NotesOnLosses(lost_);
    return std::move(script_);
  }

 private:
  bool Remain(const std::vector<std::string>& names) const {
    return std::ranges::all_of(names, [&](const std::string& name) {
      return std::ranges::count(plan_.table.columns, name, &TargetColumn::name) > 0;
    });
  }

  void Create() {
    std::vector<std::string> definitions;
    for (const TargetColumn& column : plan_.table.columns) {
      definitions.push_back(QuoteName(column.name) + ' ' + column.declared);
      const auto old = std::ranges::find(old_.columns, column.name, &Anatomy::Column::name);
      if (old != old_.columns.end()) definitions.back() += CarryColumn(*old, column.declared);
    }
    script_.prepare.push_back(fmt::format("CREATE {}TABLE {} ({}){}",
                                          old_.unlogged ? "UNLOGGED " : "", place_.Twin(),
                                          Join(definitions, ", "), old_.storage));
    AddComment("TABLE " + place_.Table(), old_.comment, renamed_);
  }

  // Returns the rest of its definition.
  std::string CarryColumn(const Anatomy::Column& old, const std::string& declared) {
    const std::string name = QuoteName(old.name);
    const bool same = old.declared == declared;
    const bool counts = !old.sequence.empty() && IsInteger(declared);
    AddComment(fmt::format("COLUMN {}.{}", place_.Table(), name), old.comment, renamed_);
    std::string rest = (same ? old.collation : "") + old.not_null;
    if (!same && !counts) {
      if (!old.default_value.empty() || !old.identity.empty()) {
        lost_.push_back("the default of column " + name);
      }
      return rest;
    }
    if (!old.identity.empty()) {
      CarryIdentity(old);
    } else if (!old.sequence.empty()) {
      script_.swap.push_back(
          fmt::format("ALTER SEQUENCE {} OWNED BY {}.{}", old.sequence, place_.Twin(), name));
    }
    return old.default_value.empty() ? rest : rest + " DEFAULT " + old.default_value;
  }

  // Its sequence cannot leave the table, so a new one goes on where that stopped.
  void CarryIdentity(const Anatomy::Column& old) {
    const std::string memo = fmt::format("'tarn.sequence_{}'", &old - old_.columns.data());
    script_.swap.push_back(fmt::format(
        "SELECT set_config({}, last_value || ' ' || is_called, true) FROM {}", memo, old.sequence));
    renamed_.push_back(fmt::format("ALTER TABLE {} ALTER {} ADD {}", place_.Table(),
                                   QuoteName(old.name), old.identity));
    renamed_.push_back(
        fmt::format("SELECT setval({}, was[1]::bigint, was[2]::boolean) FROM "
                    "string_to_array(current_setting({}), "
                    "' ') was",
                    Literal(old.sequence), memo));
  }

  void CarryIndexes() {
    const std::vector<std::string>& key = plan_.table.primary_key;
    bool lacks_key = !key.empty();
    for (const Anatomy::Index& index : old_.indexes) {
      const bool is_key = index.constraint == "PRIMARY KEY";
      const bool ousted = is_key && !key.empty() &&
                          !std::ranges::is_permutation(index.columns, key) &&
                          plan_.mode == LoadMode::kReplace;
      if (ousted || !Remain(index.columns)) {
        lost_.push_back("index " + index.name);
        continue;
      }
      lacks_key = lacks_key && !is_key;
      const std::string name =
          QuoteName(fmt::format("{}_{}", Unquote(place_.twin), script_.builds.size()));
      script_.builds.push_back(CreateIndex(index, name, place_.Twin()));
      renamed_.push_back(
          fmt::format("ALTER INDEX {}.{} RENAME TO {}", place_.schema, name, index.name));
      RestoreIndex(index, place_, renamed_);
    }
    // After the renaming, so that the server names it for the table.
    if (lacks_key) renamed_.push_back(AddPrimaryKey(plan_, place_));
  }

  void CarryConstraints() {
    const auto carry = [&](const Anatomy::Constraint& constraint, const std::string& table,
                           Statements& out) {
      if (Remain(constraint.columns)) return AddConstraint(constraint, table, out);
      lost_.push_back("constraint " + constraint.name);
    };
    // Even one that is NOT VALID holds for new rows.
    for (const Anatomy::Constraint& check : old_.checks)
      carry(check, place_.Twin(), script_.prepare);
    for (const Anatomy::Constraint& key : old_.own_keys) carry(key, place_.Table(), renamed_);
  }

  void CarryRights() {
    const std::string twin = place_.Twin();
    if (!place_.default_grantees.empty()) {
      script_.prepare.push_back(
          fmt::format("REVOKE ALL ON {} FROM {}", twin, Join(place_.default_grantees, ", ")));
    }
    script_.prepare.push_back(fmt::format("ALTER TABLE {} OWNER TO {}", twin, old_.owner));
    if (old_.grants.empty()) return;
    renamed_.push_back(fmt::format("REVOKE ALL ON {} FROM {}", place_.Table(), old_.owner));
    for (const Anatomy::Grant& grant : old_.grants) {
      renamed_.push_back(
          fmt::format("GRANT {} ON {} TO {}", grant.privileges, place_.Table(), grant.grantee));
    }
  }

  const LoadPlan& plan_;
  const Place& place_;
  Anatomy old_;
  std::vector<std::string> lost_;
  Script script_;
  Statements renamed_;  // For when the twin has the table's name.
};

}  // namespace

Script TwinScript(const LoadPlan& plan, const Place& place) {
  return TwinWriter(plan, place).Write();
}

}  // namespace tarn::postgres
