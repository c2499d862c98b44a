"""Beams for one station with several antennas."""
