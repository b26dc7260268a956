#pragma once

#include "connectors/mysql/settings.h"

struct st_mysql;  // NOLINT(readability-identifier-naming)

namespace tarn::mysql {

// Makes a handle that has yet to connect hold to `settings.tls`. A server that falls short is
// left before it is sent anything about the user. `settings` must outlive the handle.
void SetUpTls(st_mysql* handle, const Settings& settings);

}  // namespace tarn::mysql
