"""What a parser knows of source code. Text goes in and facts come out: the index opens no file and caches nothing.

| Question                                            | Module        |
|-----------------------------------------------------|---------------|
| Which language is this file in?                     | `languages`   |
| Which functions and types does it define?           | `definitions` |
| What does it import, and which files are those?     | `imports`     |
| Which files import each other?                      | `cycles`      |
| Which names does it call, and where is a name used? | `references`  |
| Which names does one line declare?                  | `declared`    |
| What does a file declare and refer to?              | `symbols`     |
| Which definition in which file is that?             | `linking`     |
| Which files may use or declare a name?              | `words`       |
| What does a name or expression stand for?           | `values`      |
| Do two texts differ in layout alone?                | `formatting`  |

`language.Language` is the record that describes a language, and `languages/` has one module for each.
"""
