"""A table as a fold over its log. The table service and the audit both run this code.

state      what a table knows, and how each event changes it
decisions  the events that a record's cause leads to
moves      reading a game's command
draft      a record in the making
chairs     sitting down, topping up and standing up
hands      a hand from its commitment to its seal
schedule   what the table does next by itself, and when
chain      writing records and reading them back, with their hashes
updates    what each viewer is told
fairness   commitments and signatures, to the byte
encoding   joining encoded messages
packing    a game's messages inside the table's
"""
