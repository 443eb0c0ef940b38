"""Players' pictures on their way to a model, and a card's portrait on its way to a chat."""
