// The floor of the Kafka benchmark: librdkafka, set as tarn sets it, drops each message of a topic.
// usage: kafka_drain BROKER TOPIC PARTITIONS
#include <librdkafka/rdkafka.h>

#include <array>
#include <cstdio>
#include <span>
#include <string>
#include <utility>

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const std::array<std::pair<const char*, const char*>, 7> properties = {
      {{"bootstrap.servers", argv[1]},
       {"check.crcs", "true"},
       {"enable.partition.eof", "true"},
       {"fetch.max.bytes", "8388608"},
       {"fetch.queue.backoff.ms", "5"},
       {"fetch.wait.max.ms", "20"},
       {"queued.min.messages", "131072"}}};
  rd_kafka_conf_t* const configuration = rd_kafka_conf_new();
  for (const auto& [name, value] : properties)
    rd_kafka_conf_set(configuration, name, value, nullptr, 0);
  rd_kafka_t* const client = rd_kafka_new(RD_KAFKA_CONSUMER, configuration, nullptr, 0);
  rd_kafka_topic_t* const topic = rd_kafka_topic_new(client, argv[2], nullptr);
  rd_kafka_queue_t* const queue = rd_kafka_queue_new(client);
  int unfinished = std::stoi(argv[3]);
  for (int partition = 0; partition < unfinished; ++partition)
    rd_kafka_consume_start_queue(topic, partition, RD_KAFKA_OFFSET_BEGINNING, queue);

  size_t total = 0;
  std::array<rd_kafka_message_t*, 512> messages{};
  while (unfinished > 0) {
    const ssize_t count = rd_kafka_consume_batch_queue(queue, 10, messages.data(), messages.size());
    if (count < 0) return 1;
    for (rd_kafka_message_t* message : std::span(messages.data(), count)) {
      total += message->err == RD_KAFKA_RESP_ERR_NO_ERROR ? 1 : 0;
      unfinished -= message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF ? 1 : 0;
      rd_kafka_message_destroy(message);
    }
  }
  std::printf("%zu\n", total);
}
