"""Our pages in MaiBot's WebUI."""
