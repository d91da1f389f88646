"""Runs seeded random StableHLO programs on Downhaul's targets and on XLA, and shrinks those that go wrong."""
