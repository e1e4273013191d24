import zmq

context = zmq.Context()
sender, receiver = context.socket(zmq.PAIR), context.socket(zmq.PAIR)
receiver.bind("inproc://job")
sender.connect("inproc://job")
total = 0
for number in range(400_000):
    sender.send_multipart([b"topic", b"x" * (number % 300)])
    total += len(receiver.recv_multipart()[1])
print(total)
