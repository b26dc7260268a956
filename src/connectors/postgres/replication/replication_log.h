#pragma once

#include <memory>
#include <string>

#include "base/resources.h"
#include "connectors/change_log.h"
#include "connectors/url.h"

namespace tarn::postgres {

// The slot and publication called `name`, read with pgoutput. It connects when first used. Its
// readers must be RelationReaders.
std::unique_ptr<ChangeLog> OpenReplicationLog(Url url, std::string name,
                                              const Resources& resources);

}  // namespace tarn::postgres
