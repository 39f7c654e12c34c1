"""Running a service as an operating-system process.

host        start-up, signals, ports and the drain at a stop
locks       file locks on the data folder
open_files  raises the limit on open files, and warns when they run short
probes      /metrics, /healthz and /readyz
telemetry   logging, and the metrics that every service has
"""
