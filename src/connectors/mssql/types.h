#pragma once

#include <string>

#include "connectors/target.h"

// Which values SQL Server's types hold unchanged.
namespace tarn::mssql {

// As LoadTarget's methods of these names.
std::string DeclaredTypeFor(const QueryColumn& column, bool in_key);
ValueForm FormFor(const TargetColumn& target, const QueryColumn& source);

}  // namespace tarn::mssql
