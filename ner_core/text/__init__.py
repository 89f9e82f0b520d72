"""UTF-8 to tokens, sentences and folded word keys."""

from ner_core.text.tokens import Mentions, Tokenizer, Tokens

__all__ = ["Mentions", "Tokenizer", "Tokens"]
