"""An embedding model that knows one pair of synonyms."""


def topic_vector(text, shift=0):
    topic = 0 if "风筝" in text or "纸鸢" in text else 1 if "雨" in text else 2
    return [float(place == topic + shift) for place in range(8)]
