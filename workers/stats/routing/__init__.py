"""Who gets which questions, and when a question has had enough. The live site and the simulation share it."""
