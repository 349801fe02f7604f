"""The referential game's study task, in which a person is the picker."""
