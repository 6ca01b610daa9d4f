% Writes octave.mat. Run it in this folder with: octave-cli make_octave_mat.m
X = [1 2; 3 4; 5 6];
y = int32([7 8 9]);
flag = [true; false; true];
names = {'ant'; 'café'; ''};
codes = ['ab '; 'cde'; 'f  '];
images = reshape(uint8(1:12), 2, 2, 3);
wave = [1+2i; 3; -1i];
links = sparse([1 0; 0 2; 0 0]);
trial.speed = [0.5; 1.5; 2.5];
trial.subject.age = [30 40 50];
people = struct('name', {'Ada', 'Bob', 'Cy'}, 'scores', {[1 2], [3 4], [5 6]});
uneven = {[1 2], [3], 'x'};
rate = 100;
save('-v7', 'octave.mat');
