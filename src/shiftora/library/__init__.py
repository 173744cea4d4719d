"""What other people's test suites call. It takes the objects of Ape, web3.py or titanoboa."""
