"""What authors say only through names, headings and tags: styles, groups and adult parts."""
