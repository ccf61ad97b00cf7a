"Starts the image and quits."
3 + 4
