string<=32 skill
uint16 robots
