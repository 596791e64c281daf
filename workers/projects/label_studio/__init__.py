"""The live link that applies Label Studio's annotations as they are made."""
