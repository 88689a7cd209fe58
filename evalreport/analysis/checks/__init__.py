"""Every finding, about data and about models."""
