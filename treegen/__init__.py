"""treegen"""
