"""This process: its clocks, its line to the server, and what differs between platforms."""
