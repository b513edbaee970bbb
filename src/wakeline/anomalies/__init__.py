"""Is it behaving oddly?"""
