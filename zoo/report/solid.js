// Draws each canvas's triangles, and turns them as it is dragged. z is up.
for (const canvas of document.querySelectorAll("canvas")) {
  const gl = canvas.getContext("webgl2", { preserveDrawingBuffer: true });
  if (!gl) {
    canvas.replaceWith("This view needs a browser with WebGL 2.");
    continue;
  }
  const program = gl.createProgram();
  for (const [kind, source] of [
    [gl.VERTEX_SHADER, `uniform vec4 view; in vec3 point, colour; out vec3 seen, tint;
      void main() {
        vec3 p = vec3(mat2(cos(view.x), sin(view.x), -sin(view.x), cos(view.x)) * point.xy, point.z);
        seen = vec3(p.x, mat2(cos(view.y), sin(view.y), -sin(view.y), cos(view.y)) * p.zy);
        tint = colour;
        gl_Position = vec4(seen.xy * view.zw, seen.z / 2., 1.);
      }`],
    [gl.FRAGMENT_SHADER, `precision highp float; in vec3 seen, tint; out vec4 shade;
      void main() {
        float light = abs(dot(normalize(cross(dFdx(seen), dFdy(seen))), vec3(.3, -.45, .84)));
        shade = vec4(mix(tint, vec3(1.), .15) * (.4 + .6 * light), 1.);
      }`],
  ]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, "#version 300 es\n" + source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  gl.enable(gl.DEPTH_TEST);

  const upload = (target, name) => {
    const bytes = Uint8Array.from(atob(canvas.dataset[name]), (letter) => letter.charCodeAt(0));
    gl.bindBuffer(target, gl.createBuffer());
    gl.bufferData(target, bytes, gl.STATIC_DRAW);
    return bytes.length;
  };
  for (const [name, type] of [["point", gl.SHORT], ["colour", gl.UNSIGNED_BYTE]]) {
    const slot = gl.getAttribLocation(program, name);
    upload(gl.ARRAY_BUFFER, name);
    gl.enableVertexAttribArray(slot);
    gl.vertexAttribPointer(slot, 3, type, true, 0, 0);
  }
  const corners = upload(gl.ELEMENT_ARRAY_BUFFER, "triangle") / 4;

  let turn = -0.5, tilt = 0.45, zoom = Number(canvas.dataset.zoom);
  const draw = () => {
    gl.uniform4f(gl.getUniformLocation(program, "view"), turn, -tilt, zoom * canvas.height / canvas.width, zoom);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.drawElements(gl.TRIANGLES, corners, gl.UNSIGNED_INT, 0);
  };
  canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
  canvas.onpointermove = (event) => {
    if (event.buttons) draw(turn += event.movementX / 150, tilt += event.movementY / 150);
  };
  canvas.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    draw(zoom *= event.deltaY < 0 ? 1.1 : 0.9);
  };
  draw();
}
