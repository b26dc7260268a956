#pragma once

#include <map>
#include <string>
#include <string_view>

namespace tarn::mysql {

// By OptionName. An option that stands alone, as `compress` may, has the value "1".
using Options = std::map<std::string, std::string>;

// In lower case, with dashes for underscores and without "loose-".
std::string OptionName(std::string_view written);

// What /etc/my.cnf, /etc/mysql/my.cnf and ~/.my.cnf say to clients, the last one winning.
//
// The client library could read them, but it passes over `ssl-mode` without a word, and it would
// obey `local-infile`, `init-command` and `reconnect`.
Options ReadOptionFiles();

}  // namespace tarn::mysql
