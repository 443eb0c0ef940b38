"""A card's JavaScript: templates, schemas and event scripts. The engine is passed in."""
