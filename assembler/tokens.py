"""Count tokens without a tokenizer: the host hides the model, and tokenizers download files."""


def estimate(text: str) -> int:
    """0.3 an ASCII character and 1 any other, rounded up."""
    if text.isascii():
        return (len(text) * 3 + 9) // 10
    plain = len(text.encode("ascii", "ignore"))
    return len(text) - plain + (plain * 3 + 9) // 10
