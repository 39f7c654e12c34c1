"""Matchmaking's gRPC services.

lobby  LobbyService: lists rooms, tables and seats
match  MatchService: tickets, top-ups and item uses
admin  MatchmakingAdminService: operators' calls
"""
