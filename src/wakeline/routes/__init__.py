"""Which route is it on?"""
