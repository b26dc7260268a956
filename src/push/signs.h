#pragma once

#include <string>
#include <string_view>

#include "connectors/remote/pushed_tree.h"

// A sign is a note in the tree with the name of a Parquet file. It stands for as long as a glob
// would give wrong rows, and makes the glob fail instead, with an error that names it.
namespace tarn {

// In a partition whose files cannot be exchanged in one step.
inline constexpr std::string_view kPartitionSign = "push-is-unfinished.parquet";
// In the folder of a table whose files differ in a column's type or in their partition keys.
inline constexpr std::string_view kSchemaSign = "schema-change-is-unfinished.parquet";

bool IsSign(std::string_view path);
void PutSign(Store& store, const std::string& path);

// Whether a glob would misread the hosts' committed files, together with those of `wanted`.
bool MixesSchemas(const HostStates& hosts, const std::optional<Manifest>& wanted);
// Whether the host has yet to finish a push that needs kSchemaSign, which its claim then lists.
bool ChangesSchema(const HostState& host);

}  // namespace tarn
