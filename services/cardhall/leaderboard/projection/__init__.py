"""The write side, from the tables' facts to the read models.

inbox       finished hands that wait to be counted
projector   the job that counts them in batches
progress    how many are counted and waiting
rebuilding  the stored state of a rebuild
"""
