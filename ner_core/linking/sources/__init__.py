"""What each kind of source says about names and entities, in one form that Spark aggregates."""
