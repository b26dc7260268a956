#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/postgres/load/anatomy.h"
#include "connectors/target.h"

// The SQL of a load. Writing it asks the server nothing.
namespace tarn::postgres {

using Statements = std::vector<std::string>;

// The table that a load writes.
struct Place {
  std::string schema;  // Quoted, as are the next two.
  std::string name;
  std::string twin;                // A name beside it that no other run uses.
  std::optional<Anatomy> anatomy;  // Nullopt if it is missing.
  // Who would get rights on a table that this role makes there.
  std::vector<std::string> default_grantees;
  int server_version = 0;

  std::string Table() const { return schema + '.' + name; }
  std::string Twin() const { return schema + '.' + twin; }
};

// The steps, in their order.
struct Script {
  std::string lock_first;  // Tables to lock exclusively.
  Statements prepare;
  bool deletes = false;  // `prepare` empties the table row by row, which a trigger may prevent.
  std::string copy_into;
  bool may_freeze = false;  // If the COPY is in the transaction that ran `prepare`.
  Statements builds;        // Of a twin's indexes, which may run side by side.
  Statements finish;
  // A twin takes the table's place, under an exclusive lock unless the table is missing.
  Statements swap;
  std::vector<std::string> notes;
};

// Writes the table itself, in one transaction. A missing one is made.
Script InPlaceScript(const LoadPlan& plan, const Place& place);

// Fills a new table and swaps it in. It keeps what the Anatomy has for the columns that remain.
Script TwinScript(const LoadPlan& plan, const Place& place);

// What both need.
std::string InsertFrom(const LoadPlan& plan, const Place& place, const std::string& source);
std::string CreateIndex(const Anatomy::Index& index, const std::string& name,
                        const std::string& table);
// Gives an index that has its own name again the constraint and the comments that it had.
void RestoreIndex(const Anatomy::Index& index, const Place& place, Statements& out);
void AddConstraint(const Anatomy::Constraint& constraint, const std::string& table,
                   Statements& out);
void AddComment(const std::string& object, const std::string& comment, Statements& out);
std::string AddPrimaryKey(const LoadPlan& plan, const Place& place);

}  // namespace tarn::postgres
