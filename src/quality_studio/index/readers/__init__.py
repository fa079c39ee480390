"""Readers that turn a syntax tree into `FileSymbols`. `Language.reader` names the module, which defines `READER`."""
