"""What kind of ship is this?"""
