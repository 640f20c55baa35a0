import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Usage: Produce BROKER CODEC=TOPIC... It writes each line of its input to each topic, as both key and value. */
class Produce {
  public static void main(String[] args) throws Exception {
    String[] lines = new String(System.in.readAllBytes()).split("\n");
    for (int n = 1; n < args.length; n++) {
      String[] pair = args[n].split("=");
      Map<String, Object> settings =
          Map.of("bootstrap.servers", args[0], "compression.type", pair[0], "batch.size", 200_000, "linger.ms", 500);
      try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
        for (String line : lines) producer.send(new ProducerRecord<>(pair[1], line, line));
      }
    }
  }
}
