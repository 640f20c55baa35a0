import { z } from "zod";

const topicName = z.string().regex(/^[\w.-]{1,200}$/, "may hold only letters, digits, dots, dashes and underscores");

export const kafkaSchema = z.strictObject({
  brokers: z.array(z.string().min(1)).min(1).optional().describe("HOST:PORT of some brokers."),
  prefix: topicName.default("quorumscope").describe("Starts the names of topics, groups and transactional IDs."),
  partitions: z.int().min(1).default(12).describe("For the topics that are created. It bounds the number of workers."),
  replicas: z.int().min(1).optional().describe("For the topics that are created. By default, the broker's own."),
  sessionSeconds: z.number().min(1).default(15).describe("A worker that is silent for this long loses its partitions."),

  archive: z.string().min(1).optional().describe("The folder of Parquet files that workers and servers share."),
  commitSeconds: z.number().positive().default(10).describe("How long a worker holds output that changes no incident."),
  rollSeconds: z.number().nonnegative().default(3600).describe("How long lines wait to be filed by scope and day."),
});

export type KafkaConfig = z.infer<typeof kafkaSchema>;
