"""What a trained tree is and means, apart from how it is learned or printed."""
