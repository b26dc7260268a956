#pragma once

#include <memory>

#include "base/resources.h"
#include "connectors/kafka/topic_session.h"
#include "connectors/stream.h"

namespace tarn::kafka {

// `session` must outlive the reader.
std::unique_ptr<StreamReader> ReadTopic(TopicSession& session, const StreamRequest& request,
                                        const Resources& resources);

}  // namespace tarn::kafka
