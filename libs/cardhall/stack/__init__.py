"""All five services together, on one machine.

in_process   in one process, on an in-process network and bus
supervisor   as five processes and a nats-server
"""
