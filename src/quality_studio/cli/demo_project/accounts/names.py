def first_name(full_name: str) -> str:
    return full_name.split()[0]
