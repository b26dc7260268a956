#pragma once

#include <string>
#include <vector>

#include "connectors/postgres/load/transaction.h"

namespace tarn::postgres {

// All that is bound to a table, sorted by what a load can do with it. Names of other objects,
// types, expressions and comments are SQL; names of columns are bare.
struct Anatomy {
  struct Column {
    std::string name;
    std::string declared;
    std::string collation;
    std::string not_null;  // The clause, with the constraint's name.
    std::string default_value;
    std::string identity;  // The clause, with its options.
    std::string sequence;  // The one that it owns.
    std::string comment;

    bool operator==(const Column&) const = default;
  };

  // One that can be built again just as it is.
  struct Index {
    std::string name;  // Without the schema.
    bool unique = false;
    std::string definition;  // From "USING" on.
    std::string constraint;  // "PRIMARY KEY" or "UNIQUE", if it serves one, of the same name.
    std::string deferral;    // Of that.
    std::string comment;
    std::string constraint_comment;
    bool referenced = false;  // Something depends on it, such as a foreign key.
    std::vector<std::string> columns;

    bool operator==(const Index&) const = default;
  };

  struct Constraint {
    std::string table;
    std::string name;
    std::string definition;
    bool valid = true;
    std::string comment;
    std::vector<std::string> columns;

    bool operator==(const Constraint&) const = default;
  };

  struct Grant {
    std::string privileges;
    std::string grantee;  // With the grant option, if it has that.

    bool operator==(const Grant&) const = default;
  };

  Oid oid = 0;
  bool partitioned = false;
  bool unlogged = false;
  std::string storage;  // The WITH clause.
  std::string owner;
  bool owned = false;             // By this role, or one that it inherits from.
  bool applies_policies = false;  // To this role.
  bool runs_triggers = false;     // Its own, or the database's on DDL.
  bool may_be_followed = false;   // By logical replication.
  std::string comment;
  std::vector<Column> columns;
  std::vector<Index> indexes;
  std::vector<Constraint> checks;
  std::vector<Constraint> own_keys;      // Foreign keys from it.
  std::vector<Constraint> foreign_keys;  // From other tables to it.
  std::vector<Grant> grants;             // None if it has the built-in ones.

  // In words, what a new table would not have:
  std::vector<std::string> dependents;  // other objects that need this one,
  std::vector<std::string> fixtures;    // what decides who gets which rows, such as a policy,
  std::vector<std::string> details;     // and the rest.

  bool operator==(const Anatomy&) const = default;
};

Anatomy ReadAnatomy(Transaction& transaction, const std::string& table);

}  // namespace tarn::postgres
