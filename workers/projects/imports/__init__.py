"""From uploaded files to stored answers, gold and questions, and back."""
