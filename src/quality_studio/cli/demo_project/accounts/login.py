import sqlite3


def find_user(database: sqlite3.Connection, name: str) -> object:
    """Looks up the name that a visitor typed into the login form."""
    return database.execute("SELECT * FROM users WHERE name = '" + name + "'").fetchone()
