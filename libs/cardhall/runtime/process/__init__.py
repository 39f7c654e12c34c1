"""Running a service as an operating-system process.

host       start-up, signals, ports and the drain at a stop
locks      file locks on the data folder
probes     /metrics, /healthz and /readyz
telemetry  logging, and the metrics that every service has
"""
