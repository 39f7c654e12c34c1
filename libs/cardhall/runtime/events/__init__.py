"""Events between services.

bus            the publish and subscribe interface, and an in-process bus
nats_bus       the bus on NATS JetStream
outbox         a transactional outbox
fact_follower  applies the tables' facts exactly once
"""
