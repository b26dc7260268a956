#pragma once

#include "serve/postgres/cancel_keys.h"
#include "serve/postgres/channel.h"
#include "serve/postgres/settings.h"
#include "serve/query_service.h"

namespace tarn::pgwire {

// Answers a client that has logged in, until it leaves. Throws Hangup, or a Rejection that ends the
// connection.
void Converse(QueryService& service, Channel& channel, CancelKeys::Key& key,
              const StartupSettings& startup);

}  // namespace tarn::pgwire
