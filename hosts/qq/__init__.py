"""QQ, through MaiBot's connector."""
